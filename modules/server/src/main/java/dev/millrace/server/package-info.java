/** One node: its settings, and the wiring of its parts onto a runtime. */
@NullMarked
package dev.millrace.server;

import org.jspecify.annotations.NullMarked;
