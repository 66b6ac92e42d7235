#pragma once

#include "integration/fixture.h"

namespace oncepay::test {

class CliTest : public ServerTest {
 protected:
  Strings Command(const Strings& arguments) const {
    return Strings{"oncepay", "--address", servers_[0].address(), "-H", "X-User-Id: alice"} +
           arguments;
  }
  Ran Oncepay(const Strings& arguments) const {
    return RunProgram(Command(arguments), {"LC_ALL=C"});
  }

  const Api api_ = Start();
};

}  // namespace oncepay::test
