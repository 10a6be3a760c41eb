/* What --help prints. docs/cli.md has the rest. */
#pragma once

extern const char help_text[];
