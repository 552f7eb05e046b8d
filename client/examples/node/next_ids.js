// Gets IDs over HTTP, with Node.js 26:
//
//     node client/examples/node/next_ids.js [http://HOST:PORT]

const server = process.argv[2] ?? "http://127.0.0.1:7471";
const token = process.env.FIRN_TOKEN;

// IDs are strings. Keep a Snowflake ID as one, or as a BigInt: a Number would round it.
async function nextIds(kind, count, user) {
  const response = await fetch(`${server}/v1/ids/${kind}?${new URLSearchParams({ count, user })}`, {
    method: "POST",
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(5000),
  });
  const answer = await response.json();
  if (!response.ok) {
    throw new Error(`${answer.error.status}: ${answer.error.message}`);
  }
  return answer.ids;
}

try {
  for (const kind of ["snowflake", "business"]) {
    console.log((await nextIds(kind, 3, "USER123")).join("\n"));
  }
} catch (error) {
  console.error((error.cause ?? error).message); // fetch says only "fetch failed"
  process.exitCode = 1;
}
