// Sorting and searching. Summary rows keep their places, and paper gets the order that the caption states.
for (const table of document.querySelectorAll(".tabular table")) {
  const body = table.tBodies[0];
  const heads = [...table.tHead.rows[0].cells];
  const stated = [...body.rows];
  const movable = stated.filter((row) => !row.classList.contains("summary"));
  let shown = stated;

  const sort = (head) => {
    const next = { ascending: "descending", descending: null, null: "ascending" }[head.getAttribute("aria-sort")];
    for (const other of heads) other.removeAttribute("aria-sort");
    if (next) head.setAttribute("aria-sort", next);
    const sign = { ascending: 1, descending: -1 }[next];
    const words = new Intl.Collator("en", { numeric: true });
    const order = hasValues(head)
      ? (a, b) => ("value" in b.dataset) - ("value" in a.dataset) || sign * (a.dataset.value - b.dataset.value) || 0
      : (a, b) => sign * words.compare(a.textContent, b.textContent);
    const sorted = [...movable];
    if (next) sorted.sort((a, b) => order(a.cells[head.cellIndex], b.cells[head.cellIndex]));
    const rows = sorted.values();
    shown = stated.map((row) => (row.classList.contains("summary") ? row : rows.next().value));
    body.replaceChildren(...shown);
  };
  const hasValues = (head) => movable.some((row) => "value" in row.cells[head.cellIndex].dataset);

  for (const head of table.classList.contains("sortable") ? heads : []) {
    if (head.classList.contains("n") && !hasValues(head)) continue;
    const button = Object.assign(document.createElement("button"), { type: "button", title: "Sort" });
    button.append(...head.childNodes);
    head.append(button);
    button.addEventListener("click", () => sort(head));
  }
  addEventListener("beforeprint", () => shown === stated || body.replaceChildren(...stated));
  addEventListener("afterprint", () => shown === stated || body.replaceChildren(...shown));

  if (movable.length <= 10) continue;
  const searchable = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replaceAll("−", "-").toLowerCase();
  const search = Object.assign(document.createElement("div"), { className: "search" });
  const input = Object.assign(document.createElement("input"), { type: "search", placeholder: "Search", autocomplete: "off" });
  const count = document.createElement("output");
  input.setAttribute("aria-label", "Search this table");
  let texts;
  const filter = () => {
    const words = searchable(input.value).split(/\s+/).filter(Boolean);
    if (words.length) texts ??= movable.map((row) => searchable([...row.cells].map((cell) => `${cell.title} ${cell.textContent}`).join(" ")));
    const found = movable.filter((row, i) => !(row.hidden = !words.every((word) => texts[i].includes(word))));
    count.value = `${words.length ? `${found.length.toLocaleString("en")} of ` : ""}${movable.length.toLocaleString("en")} rows`;
  };
  input.addEventListener("input", filter);
  filter();
  search.append(input, count);
  table.parentNode.before(search);
}

// A note that is printed must be open.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details.note:not([open])");
  for (const note of closed) note.open = true;
  addEventListener("afterprint", () => closed.forEach((note) => (note.open = false)), { once: true });
});
