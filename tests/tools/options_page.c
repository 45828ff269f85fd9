/* Prints docs/options.md. `make docs` runs it. */

#include <stdio.h>

#include "cli/commands.h"
#include "cli/describe/describe.h"

static const char introduction[] =
    "# Options\n"
    "\n"
    "<!-- Written by `make docs` from the option tables in cli/ and tests/tools/options_page.c. "
    "-->\n"
    "\n"
    "Each option is a flag, a variable and a key in a config file. A flag beats a variable, and a "
    "variable beats the file.\n"
    "Bad input exits with 2, naming the flag, the variable or the line.\n"
    "\n"
    "| Source | How it is written |\n"
    "|---|---|\n"
    "| Flag | `--users 5`, `--users=5`, `-u 5` or `-u5`; a switch is `--chat` or `--no-chat`. "
    "Names "
    "cannot be shortened. A value that starts with a dash needs the `=`. |\n"
    "| Variable | `THRONG_USERS=5`, `THRONG_CHAT=true`. An empty one is unset and an unknown one "
    "is "
    "ignored, as is the `tcp://...` that Kubernetes puts in a port's variable. |\n"
    "| File | `users: 5`, in the YAML file that `--config FILE` or `THRONG_CONFIG` names. |\n"
    "\n"
    "A `DURATION` is seconds (`30`, `1.5`), or numbers with the units `h`, `m`, `s`, `ms` and `us` "
    "(`1m30s`, `250ms`).\n"
    "\n"
    "## Config files\n"
    "\n"
    "```yaml\n"
    "host: http://127.0.0.1:8000\n"
    "qps: 20\n"
    "run_time: 5m\n"
    "header:\n"
    "  - \"X-Team: inference\"\n"
    "```\n"
    "\n"
    "[config/](../config) has commented examples.\n"
    "\n"
    "- A file is one flat mapping of at most 1 MiB. Keys may have dashes for underscores, in any "
    "letter case; an unknown or repeated key is an error.\n"
    "- A null or missing value leaves the option unset. An alias may stand for a single value.\n"
    "- Headers are taken from one source only, the strongest that has any. `THRONG_HEADER` holds "
    "one.\n"
    "- `throng run` and `throng master` pass over each other's keys, so one file serves both.\n"
    "- Relative paths start from the working directory.\n"
    "- The `plan` of a `--json` result is a config file that repeats the test: "
    "`jq .plan out.json > plan.json`. Its secrets read `***`, so give those again.\n"
    "\n"
    "## Secrets\n"
    "\n"
    "API keys, header values, and a URL's credentials and query are overwritten in the process "
    "list "
    "as soon as they are read.\n"
    "They can be seen there for a moment, and stay in the shell's history, so on a shared machine "
    "use a variable or a file.\n";

int main(void)
{
    struct buffer page = {0};
    buffer_append_text(&page, introduction);
    describe_for_manual(all_commands, &page);
    bool ok = !page.failed && fputs(buffer_text(&page), stdout) != EOF && fflush(stdout) == 0;
    buffer_free(&page);
    return ok ? 0 : 1;
}
