import { RE2JS } from 're2js';

/** Someone else's pattern, to run in linear time. Throws if it needs backtracking. */
export function linearPattern(pattern: string): RE2JS {
  return RE2JS.compile(RE2JS.translateRegExp(pattern));
}
