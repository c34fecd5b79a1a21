// Measured series, each plotted against its limits, and measurements whose value is no number to plot.

const numberIn = (cell) => (cell !== "" && Number.isFinite(Number(cell)) ? Number(cell) : null);

/** The points in a series' plot. A cell that is empty, or is no number, becomes null. */
function pointsOf({ plot: lines }) {
  const points = lines.trimEnd().split("\n").slice(1).map((line) => {
    const cells = line.split(",");
    const [x, value, min, max] = cells.map(numberIn);
    return { x, value, min, max, verdict: cells[4] };
  });
  return points.filter(({ x }) => x !== null);
}

/** Path data through one field of the points, with a gap wherever it is null. */
function lineThrough(points, field, x, y) {
  const piece = (point, at) => {
    const isJoined = at > 0 && points[at - 1][field] !== null;
    return `${isJoined ? "L" : "M"}${x(point.x)} ${y(point[field])}${isJoined ? "" : "h0"}`;
  };
  return points.map((point, at) => (point[field] === null ? "" : piece(point, at))).join("");
}

function seriesPlot({ variable, unit, series }) {
  const points = pointsOf(series);
  const known = points.flatMap(({ value, min, max }) => [value, min, max]).filter((one) => one !== null);
  if (known.length === 0) return null;
  const [across, up] = [extent(points.map(({ x }) => x), 0.01), extent(known, 0.1)];
  const nameTick = (tick) => withUnit({ value: tick, unit: series.x_unit });
  return plot(`${variable}, against its limits`, across, up, nameTick, (x, y) => {
    const edge = (field, open) => points.map((point) => `${x(point.x)},${y(point[field] ?? open)}`);
    const hasLimits = points.some(({ min, max }) => min !== null || max !== null);
    const outside = points.filter(({ verdict }) => verdict !== "passed");
    const dot = ({ x: at, value, verdict }) => ({
      x: x(at),
      y: value === null ? PLOT.bottom : y(value),
      verdict,
      title: `${value === null ? "not a number" : withUnit({ value, unit })} at ${nameTick(at)}`,
    });
    return [
      hasLimits && svg("polygon", { class: "band", points: [...edge("max", up[1]), ...edge("min", up[0]).toReversed()].join(" ") }),
      ["min", "max"].map((field) => svg("path", { class: "limit", fill: "none", d: lineThrough(points, field, x, y) })),
      svg("path", { class: "trace", d: lineThrough(points, "value", x, y) }),
      dots(outside.map(dot), 3),
    ];
  });
}

function seriesSummary({ series, ...worst }) {
  const at = withUnit({ value: series.worst_x, unit: series.x_unit });
  if (series.outside > 0) return `${counted(series.outside, "point")} outside; worst ${withUnit(worst)} at ${at}`;
  return series.margin ? `nearest to a limit: ${withUnit(worst)} at ${at}` : "no limits";
}

function unplottedRow(step) {
  const { measurement } = step;
  const { series } = measurement;
  const summary = [
    badge(step.verdict),
    html("b", {}, measurement.variable),
    html("span", { class: "title" }, series ? seriesSummary(measurement) : `${measurement.value}: not a number`),
    html("span", { class: "figure wide" }, series ? counted(series.points, "point") : counted(1, "reading")),
  ];
  const detail = () => [
    series && seriesPlot(measurement),
    facts([
      ["step", caseLink(step.case, step.id)],
      ["reason", step.message],
      ["points", step.attachments?.map(attachment)],
    ]),
  ];
  return row("series", summary, detail, Boolean(series) && step.verdict !== "passed");
}

/** The steps whose measurements have no single reading to put on a gauge, failures first. */
function stepsWithoutReading() {
  const found = [];
  const visit = (key) => {
    const step = run.steps[key];
    if (step.retried) return;
    const { measurement } = step;
    if (measurement && !step.reading && (measurement.series || limitsOf(measurement))) found.push(step);
    step.children?.forEach(visit);
  };
  for (const { attempts } of [...run.schedules, ...run.cases]) attempts.at(-1)?.steps.forEach(visit);
  return found.toSorted((a, b) => (a.verdict === "passed") - (b.verdict === "passed"));
}

stepParts.splice(1, 0, ({ measurement, attachments }) => [
  measurement?.series && seriesPlot(measurement),
  facts([["files", attachments && html("div", { class: "links" }, attachments.map(attachment))]]),
]);

const unplotted = stepsWithoutReading();
if (unplotted.length > 0) {
  if (measured.length === 0) addSection("measurements", "Measurements", "against their limits");
  document.getElementById("measurements").append(rows(unplotted, unplottedRow, "rows card unplotted"));
}
