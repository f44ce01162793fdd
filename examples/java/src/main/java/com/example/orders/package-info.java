/** Two small programs on the SDK. Each stands alone, to be copied. */
@NullMarked
package com.example.orders;

import org.jspecify.annotations.NullMarked;
