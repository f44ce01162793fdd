/**
 * The {@code millrace} command: one class for each subcommand, which runs on the main thread. Results go to standard
 * output; logs, progress and errors go to standard error.
 */
@NullMarked
package dev.millrace.cli;

import org.jspecify.annotations.NullMarked;
