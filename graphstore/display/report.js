"use strict";
// Text from a program reaches the page only through textContent, and Plotly only through `plain`.

const byId = (id) => document.getElementById(id);
const figures = JSON.parse(byId("figures").textContent);
const MUTED = "#64748b", RULE = "#e2e8f0", BRAND = "#4f46e5", TEAL = "#0d9488", ACCENT = "#e11d48";
const BARS = 20;

// Plotly reads some tags and entities in its labels.
const plain = (text) => (text ?? "").replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const whole = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

function scaled(number, unit) {
  const rounded = Number(number.toPrecision(3));
  const power = Math.min(6, Math.floor(Math.log10(Math.max(rounded, 1)) / 3));
  return `${Number((rounded / 1000 ** power).toPrecision(3))} ${["", "k", "M", "G", "T", "P", "E"][power]}${unit}`;
}
const bytes = (number) => scaled(number, "B");
const flops = (number) => (number === null ? "unknown" : scaled(number, "FLOP"));
const bound = (number, format, unknown) => (!unknown ? format(number) : number ? `≥ ${format(number)}` : "unknown");

const MEASURES = {
  count: { format: whole, total: "count", says: "How many ops the text has." },
  flops: { format: flops, total: "known_flops", unknown: "uncosted", says: "A callee counts for each call, and a loop for each trip." },
  bytes: { format: bytes, total: "known_bytes", unknown: "unsized", says: "The sizes of all results, whether or not they are live together." },
};

function element(tag, content, properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...[content].flat());
  return made;
}

function plot(id, traces, layout) {
  const axis = { ticklabelstandoff: 4, gridcolor: "#eef2f7", linecolor: RULE, zeroline: false, automargin: true };
  const shared = {
    font: { family: "system-ui, sans-serif", size: 12, color: MUTED },
    margin: { l: 0, r: 8, t: 8, b: 0 },
    hoverlabel: { bgcolor: "white", bordercolor: RULE, font: { color: "#0f172a" }, align: "left" },
    showlegend: false,
  };
  const axes = { xaxis: { ...axis, ...layout.xaxis }, yaxis: { ...axis, ...layout.yaxis } };
  Plotly.newPlot(id, traces, { ...shared, ...layout, ...axes }, { responsive: true, displayModeBar: false });
}

function showTable(id, rows, columns) {
  const heads = columns.map(([head, , className = ""]) => element("th", head, { className }));
  const cells = (row) =>
    columns.map(([, read, className = ""]) => element("td", `${read(row) ?? ""}`, { className, title: read(row) ?? "" }));
  const body = element("tbody", rows.map((row) => element("tr", cells(row))));
  byId(id).replaceChildren(element("table", [element("thead", element("tr", heads)), body]));
}

function showTotals(run) {
  const { count, functions, known_flops, known_bytes, uncosted, unsized } = figures.totals;
  const tiles = [
    ["Ops", whole(count), `in ${counted(functions, "function")}`],
    ["FLOPs", bound(known_flops, flops, uncosted), uncosted ? `not known for ${counted(uncosted, "op")}` : "known for every op"],
    ["Result bytes", bound(known_bytes, bytes, unsized), unsized ? `not known for ${counted(unsized, "op")}` : "known for every op"],
  ];
  if (run) {
    const { curve, unsized } = run.memory;
    const peak = peakOf(curve);
    tiles.push(["Peak memory", bound(curve.amount[peak], bytes, unsized), `at line ${curve.line[peak]}`]);
    tiles.push(["Critical path", counted(run.path.steps, "op"), `of the ${whole(run.memory.steps)} in the run`]);
  }
  const tile = ([name, ...values]) => element("div", [element("dt", name), ...values.map((value) => element("dd", value))]);
  byId("totals").replaceChildren(...tiles.map(tile));
}

function showNames(measure) {
  const { format, says, unknown, total } = MEASURES[measure];
  const rows = figures.names.filter((row) => row[measure] > 0).sort((a, b) => b[measure] - a[measure]).slice(0, BARS);
  const missing = figures.totals[unknown];
  byId("names-note").textContent = says + (missing ? ` Unknown for ${counted(missing, "op")}.` : "");
  const places = rows.map((_, place) => place);
  const share = (row) => ((100 * row[measure]) / figures.totals[total]).toFixed(1);
  const bars = {
    type: "bar",
    orientation: "h",
    x: rows.map((row) => row[measure]),
    y: places,
    text: rows.map((row) => bound(row[measure], format, row[unknown])),
    textposition: "outside",
    cliponaxis: false,
    hovertext: rows.map((row) => `<b>${plain(row.name)}</b><br>${share(row)}% · ${counted(row.count, "op")} · ${row.family}`),
    hoverinfo: "text",
    marker: { color: rows.map((row) => figures.colours[row.family]), cornerradius: 3 },
  };
  const names = rows.map((row) => `${plain(clipped(row.name, 32))} `);
  plot("names", [bars], {
    height: 440,
    margin: { l: 0, r: 84, t: 0, b: 0 },
    xaxis: { visible: false, fixedrange: true },
    yaxis: { tickvals: places, ticktext: names, range: [Math.max(rows.length, 12) - 0.5, -0.5], showgrid: false, fixedrange: true },
  });
}

function showTree(measure) {
  const rows = figures.tree.filter((row) => row[measure] > 0);
  const place = new Map(rows.map((row, index) => [row.id, index]));
  const own = rows.map((row) => row[measure]);
  for (const row of rows) if (place.has(row.parent)) own[place.get(row.parent)] -= row[measure];
  const boxes = {
    type: "treemap",
    ids: rows.map((_, index) => `n${index}`),
    parents: rows.map((row) => (place.has(row.parent) ? `n${place.get(row.parent)}` : "")),
    labels: rows.map((row) => plain(clipped(row.label, 48)) || " "),
    values: own.map((amount) => Math.max(amount, 0)),
    text: rows.map((row) => MEASURES[measure].format(row[measure])),
    hovertext: rows.map((row) => `<b>${plain(row.id.slice(1))}</b><br>${counted(row.count, "op")} · ${flops(row.flops)} · ${bytes(row.bytes)}`),
    hoverinfo: "text",
    maxdepth: 4,
    marker: {
      colors: treeColours(rows, place, measure),
      cornerradius: 4,
      line: { color: "white", width: 1.5 },
      pad: { t: 22, l: 4, r: 4, b: 4 },
    },
    textfont: { color: "#0f172a" },
    pathbar: { visible: false },
    tiling: { pad: 2 },
  };
  plot("tree", [boxes], { height: 440, uniformtext: { minsize: 10, mode: "hide" }, margin: { l: 0, r: 0, t: 0, b: 0 } });
}

// Grey down to the scope where the work first divides, and from there a hue for each part.
function treeColours(rows, place, measure) {
  const hues = ["#bfdbfe", "#c7d2fe", "#a5f3fc", "#bbf7d0", "#fde68a", "#fed7aa", "#fbcfe8", "#e9d5ff"];
  const total = figures.totals[MEASURES[measure].total];
  const colours = [];
  let used = 0;
  for (const row of rows) {
    const inherited = colours[place.get(row.parent)];
    colours.push(row[measure] > 0.8 * total ? null : (inherited ?? hues[used++ % hues.length]));
  }
  return colours.map((colour) => colour ?? "#f1f5f9");
}

const peakOf = (curve) => curve.amount.indexOf(Math.max(...curve.amount));

function showCurve(id, curve, format, colour, layout) {
  const where = (point) => `${plain(curve.name[point])}, line ${curve.line[point]}<br>${plain(curve.scope[point])}`;
  const area = {
    x: curve.step,
    y: curve.amount,
    mode: "lines",
    line: { color: colour, width: 1.6, shape: "hv" },
    fill: "tozeroy",
    fillcolor: `${colour}1f`,
    hovertext: curve.amount.map((amount, point) => `<b>${format(amount)}</b><br>${where(point)}`),
    hoverinfo: "text",
  };
  const yaxis = { range: [0, 1.18 * Math.max(...curve.amount, 1)], exponentformat: "SI", ...layout.yaxis };
  plot(id, [area], { ...layout, height: 240, hovermode: "x", yaxis, xaxis: { showgrid: false, ...layout.xaxis } });
}

function showMemory({ curve, live, unsized }) {
  const peak = peakOf(curve);
  byId("memory-note").textContent =
    "Ops run in the order of the text, and a value is freed after its last use." +
    (unsized ? ` It leaves out up to ${counted(unsized, "live value")} of unknown size.` : "");
  const label = `peak ${bound(curve.amount[peak], bytes, unsized)}`;
  const arrow = { arrowcolor: ACCENT, arrowhead: 0, arrowwidth: 1, ax: 0, ay: -18, font: { color: ACCENT } };
  showCurve("memory", curve, bytes, BRAND, {
    xaxis: { title: { text: "ops run" } },
    yaxis: { ticksuffix: "B" },
    annotations: [{ x: curve.step[peak], y: curve.amount[peak], text: label, ...arrow }],
  });
  showTable("live", live, [
    ["size", (row) => bytes(row.bytes), "number"],
    ["value", (row) => row.value],
    ["line", (row) => row.line, "number"],
    ["from", (row) => (row.name.endsWith(".func") ? "argument" : row.name)],
    ["type", (row) => row.type, "long"],
  ]);
}

function showPath({ curve, costliest, uncosted }) {
  const total = curve.amount.at(-1);
  const xaxis = { title: { text: "ops along the path" } };
  if (total) {
    byId("path-note").textContent =
      `The chain of dependent ops with the most FLOPs: ${bound(total, flops, uncosted)}.` +
      (uncosted ? ` The run has ${counted(uncosted, "op")} of unknown cost, so another chain may have more.` : "");
    showCurve("path", curve, flops, TEAL, { xaxis, yaxis: { ticksuffix: "FLOP" } });
  } else {
    byId("path-note").textContent = "No FLOPs are known, so this is the longest chain of dependent ops, by where it runs in the text.";
    const yaxis = { title: { text: "line" } };
    showCurve("path", { ...curve, amount: curve.line }, (line) => `line ${line}`, TEAL, { xaxis, yaxis });
  }
  byId("costliest-title").textContent = total ? "Its costliest ops" : "Its first ops";
  showTable("costliest", costliest, [
    ["cost", (row) => flops(row.flops), "number"],
    ["step", (row) => whole(row.step), "number"],
    ["line", (row) => row.line, "number"],
    ["op", (row) => row.name],
    [figures.treeBy === "scope" ? "scope" : "", (row) => row.scope, "long"],
  ]);
}

function showMeasure(measure) {
  showNames(measure);
  if (!byId("tree").parentElement.hidden) showTree(measure);
}

function showRun(run) {
  showTotals(run);
  byId("runs").hidden = !run;
  if (run) {
    showMemory(run.memory);
    showPath(run.path);
  }
}

function start() {
  const { runs, runCount, programs, totals, treeBy } = figures;
  byId("tree-title").textContent = `By ${treeBy}`;
  byId("tree-note").textContent =
    treeBy === "scope" ? "Click a scope to open it, and again to go back." : "No op has a name scope. A dump with debug information has them.";
  byId("tree").parentElement.hidden = treeBy !== "scope" && totals.functions < 2;

  const measure = totals.known_flops && !totals.uncosted ? "flops" : "count";
  byId("measure").querySelector(`[value=${measure}]`).checked = true;
  byId("measure").onchange = (event) => showMeasure(event.target.value);
  showMeasure(measure);

  const title = (run) => `${programs.length > 1 ? `${run.program}: ` : ""}${run.entry ? `@${run.entry}` : "the module"}`;
  byId("run").append(...runs.map((run) => element("option", title(run))));
  byId("run").onchange = (event) => showRun(runs[event.target.selectedIndex]);
  byId("run-note").textContent = runCount > runs.length ? `the longest ${runs.length} of ${whole(runCount)}` : "";
  showRun(runs[0]);
}

start();
