// Chrome's automatic dark theme may darken a page without asking for its dark scheme, and would
// leave the figures behind. It shows in the colour that Chrome gives a light canvas.
{
  const probe = document.body.appendChild(document.createElement("div"));
  probe.style.cssText = "display: none; color-scheme: light; background: canvas";
  const darkened = parseInt(getComputedStyle(probe).backgroundColor.slice(4)) < 64;
  if (darkened) document.getElementById("dark").media = "screen";
  probe.remove();
}
