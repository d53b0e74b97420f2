// Asks the server about the latest text. One request is under way at a time, so answers come in order, and whatever is
// typed meanwhile goes out as one request afterwards.
class Asker {
  constructor(nextRequest, onAnswer) {
    Object.assign(this, { nextRequest, onAnswer, busy: false });
  }

  async post(request) {
    try {
      const reply = await fetch(this.address, { method: "POST", body: JSON.stringify(request) });
      return await reply.json();
    } catch {
      return { error: "Survey Coder does not answer. Start it again, or log in again, and then reload this page." };
    }
  }

  // `nextRequest` gives whatever has no answer yet, or nothing.
  async ask() {
    if (this.busy) return;
    this.busy = true;
    try {
      for (let wish = this.nextRequest(); wish; wish = this.nextRequest()) this.onAnswer(wish, await this.post(wish.request));
    } finally {
      this.busy = false;
    }
  }
}
