import { chromium } from "playwright-core";

export function launch() {
  return chromium.launch({
    executablePath: `${process.env.ONCEPAY_DEBIAN_DIR}/chromium`,
    args: ["--disable-gpu", "--disable-quic", "--no-proxy-server"],
  });
}
