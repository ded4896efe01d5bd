import { isObject } from './json.js';

const SHORTEST = 8;
const MASK = '[masked]';

const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);

/** Hides exact occurrences of secrets, also where JSON text has escaped them. */
export class Mask {
  private readonly forms: string[];
  private readonly formsInJson: string[];

  constructor(private readonly secrets: readonly string[] = []) {
    const forms = secrets.filter(({ length }) => length >= SHORTEST).flatMap((text) => [text, escaped(text)]);
    // Longest first, so that a secret which contains another leaves nothing behind.
    this.forms = [...new Set(forms)].sort((a, b) => b.length - a.length);
    this.formsInJson = this.forms.map(escaped);
  }

  with(secret: string | undefined): Mask {
    return secret === undefined ? this : new Mask([...this.secrets, secret]);
  }

  text(text: string): string {
    return this.forms.reduce((masked, form) => masked.replaceAll(form, MASK), text);
  }

  /** Gives the value itself when it holds no secret. Pass its JSON text if that is at hand. */
  json<T>(value: T, json = JSON.stringify(value)): T {
    return this.formsInJson.some((form) => json.includes(form)) ? (this.walk(JSON.parse(json)) as T) : value;
  }

  private walk(value: unknown): unknown {
    if (typeof value === 'string') return this.text(value);
    if (typeof value === 'number') return this.text(String(value)) === String(value) ? value : MASK;
    if (Array.isArray(value)) return value.map((item) => this.walk(item));
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.text(key), this.walk(item)]));
  }
}
