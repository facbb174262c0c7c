// The editor's data buttons, links to a line, and warnings. It works without them.

const editor = document.querySelector("[data-editor]");
const previewFailed = document.getElementById("preview-failed");
let lastField = document.getElementById("id_email_body");
let unsaved = editor?.hasAttribute("data-unsaved");

for (const chip of document.querySelectorAll("[data-insert]")) chip.disabled = false;

function selectLine(field, number) {
  field.closest("details")?.setAttribute("open", "");
  const lines = field.value.split("\n");
  const start = lines.slice(0, number - 1).reduce((sum, line) => sum + line.length + 1, 0);
  field.focus();
  field.setSelectionRange(start, start + (lines[number - 1] ?? "").length);
}

editor?.addEventListener("focusin", ({ target }) => {
  if (/^(email|sms)_/.test(target.name)) lastField = target;
});

editor?.addEventListener("click", (event) => {
  const { insert, line } = event.target.dataset;
  if (insert) {
    lastField.focus();
    lastField.setRangeText(insert, lastField.selectionStart, lastField.selectionEnd, "end");
    lastField.dispatchEvent(new Event("input", { bubbles: true }));
  }
  const field = line && document.getElementById(event.target.hash.slice(1));
  if (field?.setSelectionRange) {
    event.preventDefault();
    selectLine(field, Number(line));
  }
});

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
