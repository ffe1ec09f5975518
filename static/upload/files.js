// Turn what was dropped or chosen into a list of { path, file }, with folders walked.

const promised = (call) => new Promise(call);

async function walk(entry, found) {
  if (entry.isFile) {
    found.push({ path: entry.fullPath.slice(1), file: await promised(entry.file.bind(entry)) });
    return;
  }
  const reader = entry.createReader();
  // A reader gives about a hundred entries at a time.
  for (let some; (some = await promised(reader.readEntries.bind(reader))).length; ) {
    await Promise.all(some.map((each) => walk(each, found)));
  }
}

export async function droppedFiles(transfer) {
  const found = [];
  // The items are gone once the event's handler has returned, so all are asked before anything is awaited.
  const items = [...transfer.items].filter(({ kind }) => kind === "file").map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  for (const [entry, file] of items) {
    if (entry?.isDirectory) await walk(entry, found);
    else found.push({ path: file.name, file });
  }
  return withOwnPaths(found);
}

export function chosenFiles(files) {
  return withOwnPaths([...files].map((file) => ({ path: file.webkitRelativePath || file.name, file })));
}

/** Put namesakes in folders of their own, and sort, so that the same files always make the same upload. */
function withOwnPaths(files) {
  const counts = new Map();
  const sorted = files.sort((a, b) => (a.path > b.path) - (a.path < b.path) || a.file.size - b.file.size);
  return sorted.map(({ path: given, file }) => {
    const path = given.normalize();
    counts.set(path, (counts.get(path) ?? 0) + 1);
    return { path: counts.get(path) > 1 ? `copy ${counts.get(path)}/${path}` : path, file };
  });
}
