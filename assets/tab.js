// What every page needs from its browser tab.

let firstClickWrote = false;

// The second click of a double click does nothing, if either click is on a button that writes. The page may have been
// drawn again between the two, and the server could not then tell the second from a new wish.
function swallowRepeatedClick(event) {
  const button = event.composedPath()[0].closest?.("button");
  const writes = Boolean(button?.closest('[data-writes], [class*="st-key-action-"]'));
  if (event.detail <= 1) {
    firstClickWrote = writes;
  } else if (writes || firstClickWrote) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

const HAND_OVER_MILLISECONDS = 150;
let leftFieldAt = -Infinity;

function noteLeavingField(event) {
  if (event.target.matches?.("input, textarea")) leftFieldAt = event.timeStamp;
}

// A field sends its text when it loses the focus. Streamlit drops that text if a change of page follows at once.
function letTypedTextGoFirst(event) {
  const link = event.target.closest?.('a[data-testid="stPageLink-NavLink"]');
  if (!link || !event.isTrusted || event.timeStamp - leftFieldAt > HAND_OVER_MILLISECONDS) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  setTimeout(() => link.click(), HAND_OVER_MILLISECONDS);
}

// The address carries the coder's name, so that a reload brings back this tab's coder, and not another tab's.
function keepCoderInAddress(coder) {
  const address = new URL(location);
  if (!coder || address.searchParams.get("coder") === coder) return;
  address.searchParams.set("coder", coder);
  history.replaceState(history.state, "", address);
}

// Streamlit's shortcuts are dead while a tick box has the focus, so there the key presses the button that shows it.
function passUndoKeyOn(event) {
  if (event.key?.toLowerCase() !== "z" || !event.target.matches?.(".st-key-screenful input")) return;
  const [undo, redo] = document.querySelectorAll(".st-key-batch_undo button");
  event.stopImmediatePropagation();
  if (!event.repeat) (event.shiftKey ? redo : undo)?.click();
}

// With the app stopped, Streamlit's dialog asks about the internet or names a command that our users never ran.
// `app.css` puts our own words into a dialog that is marked here.
function markConnectionDialog() {
  for (const dialog of document.querySelectorAll("[role=dialog]")) {
    dialog.toggleAttribute("data-app-stopped", dialog.textContent.startsWith("Connection error"));
  }
}

// A panel that has just been opened, in a container whose key starts with "opened", may lie below the window's edge.
let lastOpened = "";
function showOpenedPanel() {
  const panel = document.querySelector('[class*="st-key-opened"]');
  const shape = panel ? `${panel.className} ${panel.offsetHeight}` : "";
  if (shape !== lastOpened) panel?.scrollIntoView({ block: "nearest" });
  lastOpened = shape;
}

// An action's result appears at the top of the page, wherever its button was. Only from the very top does the browser
// not scroll away again to follow what lies below, while the rest of the page is still being drawn.
let lastMessages = "";
function showNewMessage() {
  const messages = [...document.querySelectorAll(".st-key-messages .sc-notice")].map((each) => each.textContent).join();
  if (messages && messages !== lastMessages) document.querySelector('[data-testid="stMain"]').scrollTo({ top: 0 });
  lastMessages = messages;
}

export default function ({ data }) {
  if (!window.surveyCoderTab) {
    window.addEventListener("click", swallowRepeatedClick, true);
    window.addEventListener("focusout", noteLeavingField, true);
    window.addEventListener("click", letTypedTextGoFirst, true);
    window.addEventListener("keydown", passUndoKeyOn, true);
    setInterval(markConnectionDialog, 200);
    setInterval(showOpenedPanel, 200);
    setInterval(showNewMessage, 200);
    // Streamlit rewrites the address whenever a link is followed.
    setInterval(() => keepCoderInAddress(window.surveyCoderTab.coder), 200);
  }
  window.surveyCoderTab = data;
  keepCoderInAddress(data.coder);
}
