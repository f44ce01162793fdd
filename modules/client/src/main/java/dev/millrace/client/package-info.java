/**
 * The Java SDK. Start at {@link dev.millrace.client.Millrace}. The classes here run on the caller's threads and hand
 * their work to the client's one I/O thread. The {@code internal} packages are not API, and change without notice.
 */
@NullMarked
package dev.millrace.client;

import org.jspecify.annotations.NullMarked;
