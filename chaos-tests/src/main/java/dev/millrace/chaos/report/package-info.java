/**
 * What a run found, and the files that show it. Written once the run's threads have ended.
 */
@NullMarked
package dev.millrace.chaos.report;

import org.jspecify.annotations.NullMarked;
