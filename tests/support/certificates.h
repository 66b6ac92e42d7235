#pragma once

#include <string>

#include "support/process.h"

namespace oncepay::test {

// Paths of PEM files.
struct Certificate {
  std::string cert = ScratchPath("cert.pem");
  std::string key = ScratchPath("key.pem");
};

inline Certificate NewCertificate(const Strings& arguments) {
  Certificate made;
  const Ran ran = RunProgram(Strings{"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                                     "ec_paramgen_curve:P-256", "-noenc", "-keyout", made.key,
                                     "-out", made.cert} +
                             arguments);
  if (ran.exit_code != 0) throw std::runtime_error(ran.err);
  return made;
}

inline Certificate NewAuthority() { return NewCertificate({"-subj", "/CN=authority"}); }

// `names` is such as "IP:127.0.0.1" or "URI:spiffe://shop/web".
inline Certificate Issue(const Certificate& authority, const std::string& names,
                         const Strings& more = {}) {
  return NewCertificate(Strings{"-subj", "/CN=peer", "-CA", authority.cert, "-CAkey", authority.key,
                                "-addext", "subjectAltName=" + names, "-addext",
                                "basicConstraints=CA:FALSE"} +
                        more);
}

}  // namespace oncepay::test
