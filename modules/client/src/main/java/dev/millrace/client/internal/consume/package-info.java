/**
 * The consumer's protocol. The fetcher and its streams run on the transport's thread and fill an inbox; the polling
 * thread checks and decodes what is in it. Not API.
 */
@NullMarked
package dev.millrace.client.internal.consume;

import org.jspecify.annotations.NullMarked;
