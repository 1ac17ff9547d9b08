// The ops that stand directly in one of the holders, and are no terminators.
MATCH (holder:Op), (o:Op)
WHERE holder.name IN $holders AND o.parent = holder.id AND NOT o.name IN $terminators
RETURN o.id AS op, holder.id AS holder, o.block AS block
