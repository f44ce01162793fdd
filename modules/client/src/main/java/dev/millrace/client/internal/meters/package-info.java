/** What the client counts, and Micrometer's form of it. Safe for any thread. Not API. */
@NullMarked
package dev.millrace.client.internal.meters;

import org.jspecify.annotations.NullMarked;
