"""Rules: `.cypher` files whose returned columns name mutation steps."""
