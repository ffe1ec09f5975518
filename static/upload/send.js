// Upload files in parts of a few megabytes, small ones several to a part, skipping what the server already has.

import { failure, posting } from "../site.js";

const AT_ONCE = 2;
const LONGEST_WAIT_MS = 15_000;
const STALLED_MS = 300_000;

/** Post a form, and go on trying while the server cannot be reached. */
async function post(url, fields, onWait) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.set(name, value);
  for (let wait = 500; ; wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
    const response = await fetch(url, { ...posting(body), signal: AbortSignal.timeout(STALLED_MS) }).catch(() => null);
    if (response?.redirected || response?.status === 403) {
      throw new Error("You have been logged out, or may no longer import here. Reload the page and choose the same files to carry on.");
    }
    if (response?.ok) return response;
    if (response && ![408, 502, 503, 504].includes(response.status)) {
      throw await failure(response);
    }
    onWait();
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
}

/** The same files give the same key. Browsers offer a real hash only over HTTPS, so this is FNV-1a. */
function keyOf(files) {
  let hash = 0x811c9dc5;
  for (const { path, file } of files) {
    for (const letter of `${path}|${file.size}|${file.lastModified}|`) hash = Math.imul(hash ^ letter.codePointAt(0), 0x01000193);
  }
  return `${files.length}-${files.reduce((sum, { file }) => sum + file.size, 0)}-${hash >>> 0}`;
}

/** A file that would be refused is announced with no bytes, and the report says why. */
function piecesOf({ path, file }, limits) {
  const limit = new RegExp(limits.archive, "i").test(path) ? limits.archiveBytes : limits.fileBytes;
  const size = file.size > limit || /\.(rar|7z)$/i.test(path) ? 0 : file.size;
  return Array.from({ length: Math.ceil(size / limits.partBytes) || 1 }, (_, at) => {
    const offset = at * limits.partBytes;
    return { path, file, offset, length: Math.min(limits.partBytes, size - offset) };
  });
}

function* partsOf(pieces, limits) {
  let part = [];
  let bytes = 0;
  for (const piece of pieces) {
    if (bytes + piece.length > limits.partBytes || part.length === limits.pieces) {
      yield part;
      [part, bytes] = [[], 0];
    }
    part.push(piece);
    bytes += piece.length;
  }
  if (part.length) yield part;
}

/** Read before sending: a file that has gone would otherwise look like a lost connection. */
function read({ path, file, offset, length }) {
  return file.slice(offset, offset + length).arrayBuffer().catch(() => {
    throw new Error(`${path} cannot be read; it may have been moved or changed. Choose the files again.`);
  });
}

const bytesIn = (pieces) => pieces.reduce((sum, { length }) => sum + length, 0);

/**
 * Upload `files`, a list of { path, file }, start their import, and return the address of its report.
 * `onProgress` gets { sent, total, resumed, offline }, in bytes.
 */
export async function upload(beginUrl, files, fields, onProgress) {
  const progress = { sent: 0, total: 0, resumed: 0 };
  const wait = () => onProgress({ ...progress, offline: true });
  const { part, start, report, arrived, limits } = await (await post(beginUrl, { ...fields, key: keyOf(files) }, wait)).json();
  const there = new Set(arrived.map(([path, offset]) => `${offset} ${path}`));
  const all = files.flatMap((each) => piecesOf(each, limits));
  const missing = all.filter(({ path, offset }) => !there.has(`${offset} ${path}`));
  progress.total = bytesIn(all);
  progress.sent = progress.resumed = progress.total - bytesIn(missing);
  onProgress(progress);

  const parts = partsOf(missing, limits); // Shared: each sender takes the next, and an error in one ends both.
  async function sender() {
    for (const pieces of parts) {
      const data = new Blob(await Promise.all(pieces.map(read)));
      const list = pieces.map(({ path, file, offset, length }) => [path, file.size, offset, length]);
      await post(part, { pieces: JSON.stringify(list), data }, wait);
      progress.sent += data.size;
      onProgress(progress);
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, sender));
  await post(start, { quiet: "" }, wait);
  return report;
}
