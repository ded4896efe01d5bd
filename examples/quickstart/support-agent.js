// An agent with no model: it reads the files through its grant, and quotes the paragraph that fits best.

const stems = (text) => new Set(text.toLowerCase().match(/\b[a-z]{4}/g));

export default async function supportAgent({ message, task, signal }) {
  async function linesFrom(name, args) {
    const response = await fetch(task.gatewayUrl, {
      method: 'POST',
      headers: { authorization: `Bearer ${task.grant}` },
      body: JSON.stringify({
        jsonrpc: '2.0',
        id: 1,
        method: 'tools/call',
        params: { name, arguments: args },
      }),
      signal,
    });
    const { result, error } = await response.json();
    if (error || result.isError) throw new Error(error?.message ?? result.content[0].text);
    return result.structuredContent.output.content.split('\n').filter(Boolean);
  }

  const folder = (await linesFrom('files_list_allowed_directories', {})).at(-1);
  const entries = await linesFrom('files_list_directory', { path: folder });
  const files = entries.flatMap((entry) => /^\[FILE\] (.+\.md)$/.exec(entry)?.[1] ?? []);

  const asked = stems(message);
  let best = { score: 0 };
  for (const file of files) {
    const [title, ...paragraphs] = await linesFrom('files_read_text_file', { path: `${folder}/${file}` });
    for (const paragraph of paragraphs) {
      const score = [...stems(`${title} ${paragraph}`)].filter((stem) => asked.has(stem)).length;
      if (score > best.score) best = { score, answer: `${paragraph} (${file})` };
    }
  }
  return best.answer ?? `I found nothing about that in ${files.join(' or ')}. Ask me about those.`;
}
