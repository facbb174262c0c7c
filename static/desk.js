// The editor's warnings of unsaved text and of a preview that has stopped. It works without them.

const editor = document.querySelector("[data-editor]");
const previewFailed = document.getElementById("preview-failed");
let unsaved = editor?.hasAttribute("data-unsaved");

editor?.addEventListener("input", ({ target }) => {
  unsaved ||= !target.closest(".beside");
});
editor?.addEventListener("submit", () => {
  unsaved = false;
});
window.addEventListener("beforeunload", (event) => {
  if (unsaved) event.preventDefault();
});

editor?.addEventListener("htmx:afterRequest", ({ detail }) => {
  // A request that a newer one replaced has neither succeeded nor failed.
  if (detail.successful) previewFailed.hidden = true;
});
for (const name of ["htmx:responseError", "htmx:sendError"]) {
  editor?.addEventListener(name, () => {
    previewFailed.hidden = false;
  });
}
