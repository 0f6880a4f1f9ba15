// On a narrow screen, each figure gives way to its panels and its legend's entries, which wrap.
// They are cut from the one SVG by the ids that figures/stacking.py gave its axes.
(() => {
  const narrow = matchMedia("screen and (max-width: 600px)");
  const [SMALLEST, USUAL, LARGEST] = [1.15, 1.4, 1.6]; // pixels to a point
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

  function cut(svg) {
    const origin = svg.getBoundingClientRect();
    const scale = svg.viewBox.baseVal.width / origin.width;
    const boxOf = (nodes) => {
      const boxes = nodes.map((node) => node.getBoundingClientRect()).filter((box) => box.width || box.height);
      const edge = (pick, side, from) => (pick(...boxes.map((box) => box[side])) - origin[from]) * scale;
      const [x, y] = [edge(Math.min, "left", "left") - 3, edge(Math.min, "top", "top") - 3];
      return [x, y, edge(Math.max, "right", "left") + 3 - x, edge(Math.max, "bottom", "top") + 3 - y];
    };
    const picture = (nodes, measured) => {
      const box = boxOf(measured);
      const part = svg.cloneNode();
      part.setAttribute("viewBox", box.join(" "));
      part.setAttribute("width", box[2] * USUAL);
      part.setAttribute("height", box[3] * USUAL);
      part.append(...[...svg.querySelectorAll("defs"), paper, ...nodes].map((node) => node.cloneNode(true)));
      const source = encodeURIComponent(new XMLSerializer().serializeToString(part));
      const image = element("img", { src: `data:image/svg+xml,${source}`, alt: "", width: box[2] * USUAL, height: box[3] * USUAL });
      return [image, box[2]];
    };
    const [paper, ...top] = svg.querySelector("g").children;
    const frame = (axes) => axes.firstElementChild;

    const key = element("div", { className: "key" });
    for (const legend of top.filter((node) => node.id.startsWith("legend"))) {
      let entry = [];
      for (const node of legend.children) {
        entry.push(node);
        if (!node.id.startsWith("text")) continue;
        key.append(picture(entry, entry)[0]);
        entry = [];
      }
    }
    for (const label of top.filter((node) => node.id.startsWith("text"))) {
      key.append(element("span", { textContent: `↑ ${label.textContent.trim()}` }));
    }

    const every = top.filter((node) => node.id.startsWith("panel"));
    const groups = new Map();
    for (const axes of every) {
      const [, panel, , , rows] = axes.id.split("-");
      groups.set(panel, [...(groups.get(panel) ?? []), axes]);
      if (!rows) continue;
      const names = svg.querySelector(`#rows-${rows}`);
      const shift = boxOf([frame(axes)])[0] - boxOf([frame(names.parentNode)])[0];
      axes.appendChild(names.cloneNode(true)).setAttribute("transform", `translate(${shift})`);
    }
    const pictures = [...groups.values()].map((group) => {
      // What is drawn may run far beyond the frame that clips it, so only frames and words count.
      const [image, width] = picture(group, group.flatMap((axes) => [frame(axes), ...axes.querySelectorAll("text")]));
      image.style.cssText = `flex-basis: ${width * SMALLEST}px; --largest: ${width * LARGEST}px`;
      image.addEventListener("click", () => image.classList.toggle("enlarged"));
      return image;
    });
    return [key, ...pictures];
  }

  function stack() {
    if (!narrow.matches) return;
    // They are measured all at once and apart from the page, which is then laid out only once.
    const bench = document.body.appendChild(element("div", { style: "contain: strict; height: 0" }));
    const shadow = bench.attachShadow({ mode: "closed" });
    const images = [...document.querySelectorAll("figure img[src^='data:image/svg+xml;base64']:not(.stacked-below)")];
    const drawings = images.map((image) => {
      const bytes = Uint8Array.from(atob(image.getAttribute("src").split(",")[1]), (letter) => letter.charCodeAt(0));
      return shadow.appendChild(new DOMParser().parseFromString(new TextDecoder().decode(bytes), "image/svg+xml").documentElement);
    });
    const parts = drawings.map((svg) => svg.querySelector("g > [id^=panel-]") && cut(svg));
    bench.remove();
    images.forEach((image, i) => {
      if (!parts[i]) return;
      const panels = element("div", { className: "panels", role: "img", ariaLabel: image.alt, hidden: true });
      panels.append(...parts[i]);
      image.classList.add("stacked-below");
      image.after(panels);
    });
  }
  narrow.addEventListener("change", stack);
  stack();
})();
