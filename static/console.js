// Small conveniences. Every page works without this file.

const CALENDAR = "M2.5 3.5h11v10h-11zM2.5 6.5h11M5.5 2v3M10.5 2v3";
const CLOCK = "M8 2a6 6 0 1 0 .01 0zM8 5v3.5l2 1";

// Dates and times are typed as text, so that half of one reaches the server. The browser's picker fills the text in.
function addPicker(box) {
  const kind = box.dataset.picker;
  const wrapper = Object.assign(document.createElement("span"), { className: "picker" });
  const native = Object.assign(document.createElement("input"), { type: kind });
  const button = Object.assign(document.createElement("button"), { type: "button" });
  button.ariaLabel = kind === "time" ? "Open the clock" : "Open the calendar";
  button.innerHTML = `<svg width="16" height="16" aria-hidden="true" fill="none" stroke="currentColor" stroke-width="1.25">
    <path d="${kind === "time" ? CLOCK : CALENDAR}"/></svg>`;
  button.addEventListener("click", () => {
    native.value = box.value.trim().replace(" ", "T");
    native.showPicker();
  });
  native.addEventListener("input", () => {
    box.value = native.value.replace("T", " ");
  });
  const hadFocus = document.activeElement === box;
  box.replaceWith(wrapper);
  wrapper.append(box, native, button);
  if (hadFocus) box.focus();
}

function enhance(root) {
  root.querySelector("[data-focus]")?.focus();
  for (const button of root.querySelectorAll("button[data-copy]")) {
    button.hidden = !navigator.clipboard;
  }
  if ("showPicker" in HTMLInputElement.prototype) root.querySelectorAll(":not(.picker) > [data-picker]").forEach(addPicker);
}

enhance(document);
document.addEventListener("htmx:afterSettle", ({ target, detail }) => {
  enhance(target);
  if (!detail.boosted) return;
  document.getElementById("announcer").textContent = "The page is updated.";
  // htmx gives the focus back by id. If that control is gone, as "Next" is on the last page, start at the top.
  if (document.activeElement === document.body) {
    const heading = document.querySelector("main h1");
    heading.tabIndex = -1;
    heading.focus();
  }
});

// htmx ignores an error page, so a filter or a button that acts in place would seem to do nothing.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.boosted && detail.isError) detail.shouldSwap = detail.serverResponse.includes('id="main"');
  if (detail.boosted && detail.isError && !detail.shouldSwap) warnOfNoAnswer();
});
document.addEventListener("htmx:sendError", ({ detail }) => detail.boosted && warnOfNoAnswer());

function warnOfNoAnswer() {
  const note = Object.assign(document.createElement("p"), { className: "note note-bad", tabIndex: -1 });
  note.textContent = "The server did not answer. Try again.";
  document.querySelector("main > [role=status]").replaceChildren(note);
  note.focus();
}

// A part that refreshes itself reloads the page when the sign-in ends. Typed text must first be posted, to be kept.
document.addEventListener("htmx:beforeOnLoad", (event) => {
  const boxes = [...document.querySelectorAll("main form[method=post] :is(textarea, input[type=text])")];
  const hasTyped = boxes.some((box) => box.value !== box.defaultValue);
  if (hasTyped && event.detail.xhr.getResponseHeader("HX-Refresh")) event.preventDefault();
});
document.addEventListener("htmx:beforeRequest", ({ detail }) => {
  if (detail.boosted) document.getElementById("announcer").textContent = "";
});

document.addEventListener("click", async (event) => {
  const button = event.target.closest("button[data-copy]");
  if (button) {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).value);
    button.textContent = "Copied";
  }
});

// The browser knows its own time zone, so offer it unless it is already in use.
for (const button of document.querySelectorAll("[data-own-zone]")) {
  const select = document.getElementById(button.dataset.ownZone);
  const option = [...select.options].find(({ value }) => value === Intl.DateTimeFormat().resolvedOptions().timeZone);
  if (option && option.text !== button.dataset.inUse) {
    button.querySelector("span").textContent = option.text;
    button.hidden = false;
    button.addEventListener("click", () => {
      option.selected = true;
    });
  }
}

// The way back to a list keeps the filters that the reader came with.
const cameFrom = document.referrer.startsWith(`${location.origin}/`) && new URL(document.referrer);
for (const link of document.querySelectorAll("a.back")) {
  if (cameFrom && link.pathname === cameFrom.pathname && !link.search) link.search = cameFrom.search;
}
