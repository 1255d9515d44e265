// The routes of Cloudflare's example Workers, on the real @cloudflare/computer. Like them, it makes no
// parent folders, decodes no path and ignores timeouts. Unlike them, it has git. It has no authentication.
import { getWorkspace, withWorkspace } from "@cloudflare/computer";
import { WorkerShellBackend } from "@cloudflare/computer/backends/worker-shell";
import { createGitClient } from "@cloudflare/computer/git";
import { DurableObject } from "cloudflare:workers";

export { WorkspaceServiceProxy } from "@cloudflare/computer";

const options = ({ ctx, env }) => ({
  storage: ctx.storage,
  git: createGitClient(),
  defaultGitIdentity: { name: "Handyman", email: "handyman@example.invalid" },
  backends: [
    new WorkerShellBackend({ ctx, loader: env.LOADER, workspace: { binding: "COMPUTERS", id: `${ctx.id}` } }),
  ],
});

export class Computer extends withWorkspace(class extends DurableObject {}, options) {}

const quoted = (word) => `'${word.replaceAll("'", `'"'"'`)}'`;

const actions = {
  "GET file": async (computer, path) => new Response(await computer.fs.readFile(path, {})),
  "PUT file": async (computer, path, request) => {
    await computer.fs.writeFile(path, await request.bytes());
    return new Response(null, { status: 204 });
  },
  "POST exec": async (computer, _, request) => {
    const { command, argv = [], cwd } = await request.json();
    const run = await computer.runtime.exec(command || argv.map(quoted).join(" "), { cwd, encoding: "utf8" });
    return Response.json(await run.result());
  },
};

export default {
  async fetch(request, env) {
    const [, name, route, path] = new URL(request.url).pathname.match(/^\/c\/([^/]+)\/(\w+)(.*)/) ?? [];
    const action = actions[`${request.method} ${route}`];
    if (!action) return new Response("no such route", { status: route === "exec" ? 405 : 404 });
    try {
      return await action(await getWorkspace(env.COMPUTERS.getByName(name)), path, request);
    } catch ({ message, code }) {
      const missing = request.method === "GET" && code === "ENOENT";
      return Response.json({ error: message, code }, { status: missing ? 404 : 500 });
    }
  },
};
