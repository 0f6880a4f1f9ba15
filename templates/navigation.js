// Marks the section being read in the navigation, and keeps that entry in view.
(() => {
  const side = document.querySelector(".side");
  if (!side) return;
  const target = (link) => document.getElementById(link.hash.slice(1));
  const explorer = document.getElementById("explorer");
  if (explorer) {
    const link = Object.assign(document.createElement("a"), { href: "#explorer", className: "within" });
    link.textContent = explorer.querySelector("h3")?.textContent;
    side.querySelector(`a[href="#${explorer.closest("section")?.id}"]`)?.after(link);
  }
  const links = [...side.querySelectorAll("a")].filter(target);
  let marked;
  const mark = () => {
    const top = (link) => target(link).getBoundingClientRect().top;
    const reached = links.findLast((link) => top(link) < 100) ?? links[0];
    // The last sections may be too short ever to reach the top.
    const atEnd = scrollY > 0 && scrollY + innerHeight > document.documentElement.scrollHeight - 2;
    const asked = links.find((link) => link.hash === location.hash && top(link) >= 0 && top(link) < (atEnd ? innerHeight : 100));
    const current = asked ?? (atEnd ? links.at(-1) : reached);
    if (current === marked) return;
    marked?.removeAttribute("aria-current");
    (marked = current).setAttribute("aria-current", "true");
    side.scrollTo(current.offsetLeft - (side.clientWidth - current.offsetWidth) / 2, current.offsetTop - side.clientHeight / 2);
  };
  for (const event of ["scroll", "hashchange", "load"]) addEventListener(event, mark, { passive: true });
  mark();
})();
