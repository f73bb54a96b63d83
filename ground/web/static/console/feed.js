// The station's live state. It reconnects by itself, and ages go on rising while it is away.

import { page } from "../shared/embedded.js";
import { get } from "./api.js";

const SILENCE_S = 3;
export const STALE_S = 6;

class Feed extends EventTarget {
  state = { drones: {}, alarms: [], refused: {}, survey: page.survey, revision: page.revision };
  /** Until the first event, the state holds only what came with the page. */
  heard = false;
  #source;
  #heardS = nowS();
  #triedS = nowS();

  get silentS() {
    return nowS() - this.#heardS;
  }

  get connected() {
    return this.silentS < SILENCE_S;
  }

  /** Of anything in the state that has an `age_s`. */
  ageOf(thing) {
    return thing.age_s + this.silentS;
  }

  start() {
    this.#connect();
    setInterval(() => this.#watch(), 500);
  }

  /** Calls `listener` now, at each change and as time passes, until `signal` aborts. */
  watch(listener, signal) {
    this.addEventListener("change", () => listener(this.state), { signal });
    listener(this.state);
  }

  #connect() {
    this.#source?.close();
    this.#source = new EventSource("/api/live/events");
    this.#source.onmessage = ({ data }) => {
      this.state = JSON.parse(data);
      this.heard = true;
      this.#heardS = nowS();
      this.dispatchEvent(new Event("change"));
    };
  }

  // A link that fades raises no error, and EventSource gives up for good after a refusal.
  #watch() {
    if (!this.connected && nowS() - this.#triedS > SILENCE_S) {
      this.#triedS = nowS();
      this.#connect();
      // This leads to the login, if the session has ended. A browser has only six connections.
      get("preferences", {}, AbortSignal.timeout(SILENCE_S * 1e3)).catch(() => {});
    }
    if (this.silentS > 0.5) this.dispatchEvent(new Event("change"));
  }
}

// Not `performance.now`, which stands still while a tablet sleeps.
const nowS = () => Date.now() / 1e3;

export const feed = new Feed();
