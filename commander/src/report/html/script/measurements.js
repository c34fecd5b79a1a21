// Measurements against their limits: one row for each variable and pair of limits.

const thinnedById = new Map();

function measuredSeries() {
  const byLimits = new Map();
  const visit = (key) => {
    const step = run.steps[key];
    if (step.retried) return;
    for (const [id, series] of Object.entries(step.cut?.series ?? {})) thinnedById.set(id, series);
    if (step.reading) {
      const { variable, min, max, unit } = step.measurement;
      const identity = JSON.stringify([variable, min, max, unit]);
      if (!byLimits.has(identity)) byLimits.set(identity, []);
      byLimits.get(identity).push(step);
    }
    step.children?.forEach(visit);
  };
  for (const { attempts } of [...run.schedules, ...run.cases]) attempts.at(-1)?.steps.forEach(visit);
  const series = [...byLimits.values()].map((steps) => ({
    steps,
    verdict: gravest(steps),
    ...steps[0].measurement,
  }));
  const rank = (one) => 2 * (one.verdict === "passed") + !limitsOf(one);
  return series.sort((a, b) => rank(a) - rank(b) || naturally(a.variable, b.variable));
}

function gravest(items) {
  const found =
    items.find(({ verdict }) => failsRun(verdict)) ?? items.find(({ verdict }) => verdict !== "passed");
  return found?.verdict ?? "passed";
}

function measurementRow({ steps, verdict, variable, unit }) {
  const sorted = steps.toSorted((a, b) => a.reading.value - b.reading.value);
  const [low, high] = [sorted[0], sorted.at(-1)].map((step) => step.measurement.value);
  const thinned = [...new Set(steps.map(({ id }) => id))].flatMap((id) => thinnedById.get(id) ?? []);
  const count = thinned.reduce((sum, one) => sum + one.count, steps.filter(({ id }) => !thinnedById.has(id)).length);
  const others = count > steps.length ? thinned.flatMap(({ spans }) => spans.flat()) : [];
  const summary = [
    badge(verdict),
    html("b", {}, variable),
    html("span", { class: "title" }, withUnit({ value: low === high ? low : `${low} to ${high}`, unit })),
    gauge(steps),
    html("span", { class: "figure wide" }, counted(count, "reading")),
  ];
  return row("series", summary, () => [
    count > 2 && readingPlot(steps, others),
    others.length > 0 &&
      faint("The plot has the lowest and highest reading of each stretch of rounds. report.xml has them all."),
    readingTable(steps),
  ]);
}

function readingPlot(steps, others) {
  const { min, max } = steps[0].reading;
  const up = extent([min, max, ...steps.map((step) => step.reading.value)], 0.15);
  const byTime = others.length > 0;
  const across = byTime ? extent(steps.map(({ started }) => started), 0.01) : [0.5, steps.length + 0.5];
  const nameTick = (tick) => (byTime ? `${tick} s` : Number.isInteger(tick) ? `#${tick}` : "");
  return plot("Readings in order, against their limits", across, up, nameTick, (x, y) => {
    const [top, bottom] = [y(max ?? up[1]), y(min ?? up[0])];
    const limits = [min, max].filter((limit) => limit !== null);
    const band = {
      class: "band",
      x: PLOT.left,
      y: top,
      width: PLOT.right - PLOT.left,
      height: Math.max(0, bottom - top),
    };
    const point = ({ id, reading, measurement, verdict, started }, index) => ({
      x: x(byTime ? started : index + 1),
      y: y(reading.value),
      verdict,
      title: `${id}: ${withUnit(measurement)}`,
    });
    return [
      limits.length > 0 && svg("rect", band),
      limits.map((limit) => svg("path", { class: "limit", d: `M${PLOT.left} ${y(limit)}H${PLOT.right}` })),
      dots(others.map(([time, value, verdict]) => ({ x: x(time), y: y(value), verdict, title: value })), 2),
      dots(steps.map(point), 4),
    ];
  });
}

function readingTable(steps) {
  const columns = {
    Verdict: "narrow",
    Step: null,
    Value: "number",
    Limits: "number",
    "Time (UTC)": "number",
  };
  const wrongFirst = steps.toSorted((a, b) => (a.verdict === "passed") - (b.verdict === "passed"));
  return table(columns, wrongFirst, (step) => [
    badge(step.verdict),
    caseLink(step.case, step.id),
    withUnit(step.measurement),
    limitsOf(step.measurement),
    clock(step.started + step.duration),
  ]);
}

const measured = measuredSeries();
if (measured.length > 0)
  addSection("measurements", "Measurements", "against their limits", rows(measured, measurementRow));
