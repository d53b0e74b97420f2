// crypto.randomUUID is missing from a page that comes over plain HTTP from another computer.
function randomId() {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(16).padStart(8, "0")).join("");
}

// Streamlit drops or merges messages that come quickly. So every message carries all decisions that the server
// has not acknowledged, and they wait in localStorage in case the tab closes. The server writes each only once.
class Outbox {
  constructor(project) {
    this.prefix = `survey-coder:${project}:`;
    this.tab = randomId();
    this.sent = this.sentAt = 0;
    this.extra = {};
    this.seen = {};
    this.pending = this.stored();
  }

  stored() {
    try {
      return Object.keys(localStorage)
        .filter((name) => name.startsWith(this.prefix))
        .map((name) => JSON.parse(localStorage.getItem(name)))
        .sort((a, b) => a.time - b.time || a.sequence - b.sequence);
    } catch {
      return [];
    }
  }

  // Stores a decision, or removes it if it is null. Each has its own item, so that two tabs never overwrite each other's.
  // If the browser has no storage, decisions are kept in memory only.
  keep(request, decision) {
    try {
      if (decision) localStorage.setItem(this.prefix + request, JSON.stringify(decision));
      else localStorage.removeItem(this.prefix + request);
    } catch {}
  }

  add(fields) {
    const sequence = ++this.sent;
    const decision = { ...fields, request: `${this.tab}-${sequence}`, sequence, time: Date.now() };
    this.pending.push(decision);
    this.keep(decision.request, decision);
    this.send();
    return decision.request;
  }

  // A coder who has had a suggestion on screen is no longer blind for that response, even without deciding it.
  noteSeen(coder, key) {
    this.seen = { [coder]: [...(this.seen[coder] ?? []).slice(-200), key] };
    this.unsent = true;
  }

  send() {
    this.unsent = false;
    this.sentAt = Date.now();
    this.setStateValue("message", { ...this.extra, seen: this.seen, decisions: this.pending.slice(), tick: ++this.sent });
  }

  // Called at each answer of the server. Returns the requests that it has newly saved.
  connect(component, isMounted) {
    this.setStateValue = component.setStateValue;
    const saved = new Set(component.data.saved);
    const fresh = this.pending.map((decision) => decision.request).filter((request) => saved.has(request));
    this.pending = this.pending.filter((decision) => !saved.has(decision.request));
    fresh.forEach((request) => this.keep(request, null));
    if (!this.timer) {
      this.timer = setInterval(() => {
        if (!isMounted()) clearInterval(this.timer);
        else if ((this.pending.length || this.unsent || Object.keys(this.extra).length) && Date.now() - this.sentAt > 1500) this.send();
      }, 500);
      if (this.pending.length) this.send();
    }
    return fresh;
  }
}
