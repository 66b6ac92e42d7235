// Bundles the console into one flat directory: node build.js DIRECTORY
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, extname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const outdir = process.argv[2];
const { outputFiles } = await build({
  absWorkingDir: import.meta.dirname,
  entryPoints: ["src/main.tsx", "src/icon.svg"],
  entryNames: "[name]-[hash]",
  chunkNames: "part-[hash]",
  loader: { ".svg": "copy" },
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  target: "es2023",
  outdir,
  write: false,
});

rmSync(outdir, { recursive: true, force: true });
mkdirSync(outdir, { recursive: true });
let page = readFileSync(join(import.meta.dirname, "src/index.html"), "utf8");
for (const { path, contents } of outputFiles) {
  writeFileSync(path, contents);
  writeFileSync(`${path}.gz`, gzipSync(contents, { level: 9 }));
  const name = basename(path);
  page = page.replace(`"${name.split("-")[0]}${extname(name)}"`, `"assets/${name}"`);
}
writeFileSync(join(outdir, "index.html"), page);
