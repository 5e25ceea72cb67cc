#include "cases.h"

#include "bounds.h"
#include "freed.h"
#include "races_in_kernels.h"
#include "races_of_streams.h"
#include "uninitialised.h"

// `list`, `twins`, or the name of a case, whose faulty form then runs.
int main(int, char** words) {
  const std::string wanted = words[1];
  for (const Case& each : cases) {
    if (wanted == "list") {
      std::printf("%s\t%s\n", each.name.c_str(), each.report.c_str());
    } else if (wanted == "twins") {
      std::printf("%s is %s\n", each.name.c_str(), each.run(false) ? "right" : "WRONG");
      std::fflush(stdout);
    } else if (wanted == each.name) {
      each.run(true);
      ok(hipDeviceSynchronize());
    }
  }
}
