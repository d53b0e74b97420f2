// What every page needs from its browser tab.

// The second click of a double click never reaches a button that writes. The page may have been drawn again between the
// two clicks, and the server could not then tell the second from a new wish.
function swallowRepeatedClick(event) {
  const button = event.detail > 1 && event.composedPath()[0].closest?.("button");
  if (button && (button.matches("[data-writes]") || button.closest('[class*="st-key-action-"]'))) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

// The address carries the coder's name, so that a reload brings back this tab's coder, and not another tab's.
function keepCoderInAddress(coder) {
  const address = new URL(location);
  if (!coder || address.searchParams.get("coder") === coder) return;
  address.searchParams.set("coder", coder);
  history.replaceState(history.state, "", address);
}

export default function ({ data }) {
  if (!window.surveyCoderTab) {
    window.addEventListener("click", swallowRepeatedClick, true);
    // Streamlit rewrites the address whenever a link is followed.
    setInterval(() => keepCoderInAddress(window.surveyCoderTab.coder), 200);
  }
  window.surveyCoderTab = data;
  keepCoderInAddress(data.coder);
}
