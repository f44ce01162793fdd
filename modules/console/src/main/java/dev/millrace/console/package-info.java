/**
 * The HTTP front end: {@code /metrics}, {@code /healthz} and {@code /readyz}. It runs on a thread of its own, so that a
 * scrape never holds up the node's loop, and a stuck loop can still be reported.
 */
@NullMarked
package dev.millrace.console;

import org.jspecify.annotations.NullMarked;
