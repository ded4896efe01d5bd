export function isGlob(pattern: string): boolean {
  return /[*?]/.test(pattern);
}

/** `*` is any run of characters and `?` any one. No regular expression, because callers write the globs. */
export function matchesGlob(glob: string, name: string): boolean {
  let [at, star, resume] = [0, -1, 0];
  for (let index = 0; index < name.length;) {
    if (glob[at] === '*') [star, resume] = [at++, index];
    else if (glob[at] === '?' || glob[at] === name[index]) [at, index] = [at + 1, index + 1];
    else if (star >= 0) [at, index] = [star + 1, ++resume];
    else return false;
  }
  while (glob[at] === '*') at++;
  return at === glob.length;
}

/** Whether the glob could match some name that starts with the prefix. */
export function couldMatchUnder(glob: string, prefix: string): boolean {
  const head = glob.split('*')[0] ?? '';
  if (head === glob && glob.length <= prefix.length) return false;
  return matchesGlob(head.slice(0, prefix.length), prefix.slice(0, head.length));
}
