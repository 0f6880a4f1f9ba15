(() => {
  const part = (name) => document.getElementById(`explorer-${name}`);
  if (!part("data")) return;
  const { families, wild, opening, points } = JSON.parse(part("data").textContent);
  const slider = part("alpha");
  const family = () => families[part("family").value];
  const WIDTH = 340;
  const GREY = "#777";

  // From `huge` up, a number takes an exponent. The charts have room for fewer digits.
  function format(value, digits = 4, huge = digits < 4 ? 1e7 : 1e12) {
    const size = Math.abs(value);
    if (size === 0) return "0";
    const text = size >= huge || size < 1e-4
      ? value.toExponential(digits - 1).replace("+", "")
      : value.toLocaleString("en-US", size >= 10 ** digits && size < 1e6 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits });
    return text.replaceAll("-", "−");
  }

  // Clears a chart and returns a function that adds to it. Text goes in as text, never as markup.
  function chart(name, height) {
    const svg = part(name);
    svg.setAttribute("viewBox", `0 0 ${WIDTH} ${height}`);
    svg.replaceChildren();
    const add = (tag, attributes, text = "") => {
      const node = document.createElementNS(svg.namespaceURI, tag);
      for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
      node.textContent = text;
      svg.append(node);
    };
    add("text", { x: 0, y: 12, "font-weight": 600 }, svg.getAttribute("aria-label"));
    return add;
  }

  // A plot whose coordinates are shares of its axes, which are labelled at their ends.
  function plot(name, xEnds, yEnds) {
    const add = chart(name, 225);
    const [left, right, top, bottom] = [62, WIDTH - 8, 28, 200];
    const x = (share) => left + share * (right - left);
    const y = (share) => bottom - Math.max(-0.03, Math.min(1.03, share)) * (bottom - top);
    add("path", { d: `M${left - 5},${top}V${bottom + 6}H${right}`, fill: "none", stroke: GREY });
    add("text", { x: left, y: bottom + 20 }, xEnds[0]);
    add("text", { x: right, y: bottom + 20, "text-anchor": "end" }, xEnds[1]);
    yEnds.forEach((end, i) => add("text", { x: left - 9, y: y(i) + 4, "text-anchor": "end" }, end));
    return {
      dot: (across, up, r, fill) => add("circle", { cx: x(across), cy: y(up), r, fill }),
      // A line breaks off where it leaves the plot.
      line(across, up, style) {
        const inside = (i) => Math.abs(up[i] - 0.5) <= 0.53;
        const steps = across.map((at, i) => {
          const joined = i > 0 && (inside(i) || inside(i - 1));
          return `${joined ? "L" : "M"}${x(at)},${y(up[i])}`;
        });
        add("path", { d: steps.join(""), fill: "none", "stroke-width": 2, ...style });
      },
    };
  }

  function drawErrors({ tuning, alphas, train, cv, colour }, index) {
    const lowest = Math.min(...cv);
    const low = Math.max(Math.min(...train, lowest), lowest / 8, Number.MIN_VALUE);
    const high = Math.max(low, Math.min(Math.max(...cv, ...train), Math.max(wild, 2 * lowest)));
    const share = (mse) => (Math.log(mse) - Math.log(low)) / (Math.log(high) - Math.log(low) || 1);
    const across = alphas.map((_, i) => 1 - i / (alphas.length - 1 || 1));
    const ends = [alphas.at(-1), alphas[0]].map((alpha) => `${tuning} = ${format(alpha, 3)}`);
    const { dot, line } = plot("errors", ends, [format(low, 3), format(high, 3)]);
    line(across, train.map(share), { stroke: GREY, "stroke-dasharray": "5 3" });
    line(across, cv.map(share), { stroke: colour });
    line([across[index], across[index]], [0, 1], { stroke: GREY, "stroke-width": 0.7 });
    dot(across[index], share(train[index]), 3.5, GREY);
    dot(across[index], share(cv[index]), 4.5, colour);
  }

  function drawCoefficients({ names, longNames, coefficients, colour, minimum }, index) {
    const step = longNames ? 27 : 15;
    const add = chart("coefficients", 26 + step * names.length);
    const largest = (values) => Math.max(0, ...values.map(Math.abs));
    const at = (i) => coefficients.map((path) => path[i]);
    // One scale for all alphas shows the shrinkage, unless the weakest would dwarf the best.
    const usual = Math.min(largest(coefficients.flat()), 3 * largest(at(minimum)) || Infinity);
    const reach = Math.max(usual, largest(at(index))) || 1;
    const [zero, half] = longNames ? [140, 138] : [219, 63];
    at(index).forEach((value, row) => {
      const y = 24 + step * row + (longNames ? 13 : 0);
      const width = (half * Math.abs(value)) / reach;
      const fill = value ? "#333" : GREY;
      if (longNames && row % 2 === 0) add("rect", { x: 0, y: y - 14, width: WIDTH, height: step, fill: "#0001" });
      add("text", longNames ? { x: 3, y: y - 3, fill } : { x: 152, y: y + 9, "text-anchor": "end", fill }, names[row]);
      add("rect", { x: value < 0 ? zero - width : zero, y, width, height: 11, fill: colour });
      add("path", { d: `M${zero},${y - 2 + longNames}v${15 - 2 * longNames}`, stroke: GREY });
      add("text", { x: WIDTH, y: y + 9, "text-anchor": "end", fill }, format(value, 3));
    });
  }

  function drawCurve({ curves, colour }, index) {
    const { dot, line } = plot("curve", points.xEnds, points.yEnds);
    points.x.forEach((x, i) => x === null || dot(x, points.y[i], 2, "#93a8bd"));
    line(points.grid, curves[index], { stroke: colour });
  }

  // Alphas are stored from strong to weak, and the slider runs the other way.
  const flip = (index) => family().alphas.length - 1 - index;

  function draw() {
    const shown = family();
    const index = flip(slider.valueAsNumber);
    const readings = {
      tuning: shown.tuning,
      value: format(shown.alphas[index]),
      kept: `${format(shown.kept[index])} of ${format(shown.terms)}`,
      train: format(shown.train[index]),
      cv: format(shown.cv[index]),
    };
    for (const [name, text] of Object.entries(readings)) part(name)?.replaceChildren(text);
    slider.setAttribute("aria-valuetext", `${shown.tuning.replace("α", "alpha")} ${readings.value}, ${readings.kept} terms, error ${readings.cv}`);
    slider.style.setProperty("--family", shown.colour);
    drawErrors(shown, index);
    drawCoefficients(shown, index);
    if (points && shown.curves) drawCurve(shown, index);
  }

  function choose(choice) {
    slider.max = family().alphas.length - 1;
    slider.value = flip(family()[choice]);
    draw();
  }

  slider.addEventListener("input", draw);
  part("family").addEventListener("change", () => choose(opening));
  for (const button of document.querySelectorAll("[data-choice]")) {
    button.addEventListener("click", () => choose(button.dataset.choice));
  }
  // After Back, a browser may put earlier values into the controls, and raises no event for that.
  addEventListener("pageshow", () => setTimeout(draw));
  choose(opening);
  document.getElementById("explorer").hidden = false;
})();
