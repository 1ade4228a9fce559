// Calls to the gateway. A refusal becomes an Error whose message is fit to show.

export async function call(path, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`v1/${path}`, options).catch(() => {
    throw new Error("The server cannot be reached. Your text is still here: try again.");
  });
  if (response.status === 401) throw new Error("The token has changed. Reload to enter it.");
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}
