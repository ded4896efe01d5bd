/** A whole body. Once it passes the limit, reading stops and `tooLarge` is thrown. */
export async function readUpTo(
  body: AsyncIterable<Buffer>,
  mostBytes: number,
  tooLarge: () => Error,
): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    if ((size += chunk.length) > mostBytes) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
