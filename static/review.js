// The dialog in which a case is decided, and keyboard shortcuts. Each key stands for a link or button that Tab reaches too.

const openDialog = () => document.querySelector("#decision[open]");

document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.id === "decision" && !target.open) target.showModal();
});

document.addEventListener("click", (event) => {
  if (openDialog() && event.target.closest("[data-close]")) {
    event.preventDefault();
    openDialog().close();
  }
});

// A link that fails is followed as a page. A form that fails keeps what was typed, and may be sent again.
for (const name of ["htmx:sendError", "htmx:responseError"]) {
  document.addEventListener(name, ({ detail: { elt, target } }) => {
    if (target?.id !== "decision") return;
    if (elt.href) return location.assign(elt.href);
    if (!target.contains(elt)) return location.reload();
    const note = target.querySelector(".no-answer") ?? elt.insertAdjacentElement("afterbegin", document.createElement("p"));
    Object.assign(note, { className: "note note-bad no-answer", role: "alert" });
    note.textContent = "The server did not confirm this. Send it again: it is not done twice.";
  });
}

// The page behind the dialog has been replaced, so the outcome takes the focus.
document.addEventListener("htmx:afterSettle", ({ detail }) => {
  const outcome = document.querySelector("main > [role=status] > .note");
  if (outcome && detail.requestConfig?.triggeringEvent?.type === "decided") {
    Object.assign(outcome, { tabIndex: -1 }).focus();
  }
});

const shortcutsOn = () => localStorage.getItem("shortcuts") !== "off";

function showShortcuts() {
  document.documentElement.classList.toggle("shortcuts", shortcutsOn());
  for (const help of document.querySelectorAll("[data-keys]")) {
    help.hidden = false;
    help.querySelector("input").checked = shortcutsOn();
  }
}

function moveFocus(step) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const at = rows.indexOf(document.activeElement);
  rows[Math.max(0, Math.min(rows.length - 1, at + step))]?.focus();
}

showShortcuts();
document.addEventListener("htmx:afterSettle", showShortcuts);

document.addEventListener("change", ({ target }) => {
  if (target.closest("[data-keys]")) {
    localStorage.setItem("shortcuts", target.checked ? "on" : "off");
    showShortcuts();
  }
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
    target.form?.requestSubmit();
    return;
  }
  const typing = target.matches("input:not([type=checkbox]), textarea, select");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !shortcutsOn() || !/^[a-z]$/.test(key)) {
    return;
  }
  if (key === "j" || key === "k") {
    moveFocus(key === "j" ? 1 : -1);
  } else if (!event.repeat) {
    (openDialog() ?? document).querySelector(`[data-key="${key}"]`)?.click();
  }
});
