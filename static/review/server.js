// Requests, with failures worded for people.

import { failure, posting } from "../site.js";

export class LoggedOut extends Error {}

export class Conflict extends Error {
  constructor(latest) {
    super("Someone else saved first.");
    this.latest = latest;
  }
}

export async function request(url, options) {
  const response = await fetch(url, { redirect: "manual", ...options }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  // A page from before the last log-in has a token that is no longer valid.
  if (response.type === "opaqueredirect" || response.status === 403) {
    throw new LoggedOut("Your log-in has expired or no longer allows this.");
  }
  if (response.status === 409) throw new Conflict(await response.json());
  if (!response.ok) throw await failure(response);
  return response;
}

export const get = async (url) => (await request(url)).json();

export const asFile = (value) => new Blob([JSON.stringify(value)]);

export async function post(url, fields = {}, options = {}) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value) body.append(name, value);
  return (await request(url, { ...options, ...posting(body) })).json();
}

/** Fill the browser's cache, one file at a time so as to leave the server free. */
export async function preload(urls) {
  for (const url of urls) await fetch(url, { priority: "low" }).then((response) => response.blob()).catch(() => {});
}
