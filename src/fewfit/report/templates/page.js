// MLflow shows a page in a sandboxed frame, where a link to a part of it is blocked. So scroll instead.
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  const part = link && document.getElementById(link.getAttribute("href").slice(1));
  if (!part) return;
  event.preventDefault();
  const folded = part.closest("details");
  if (folded) folded.open = true;
  part.scrollIntoView();
});
addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details")) folded.open = true;
});
