package dev.millrace.cli;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import ch.qos.logback.core.spi.ContextAwareBase;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.bridge.SLF4JBridgeHandler;

/** Sends logs to standard error. In code, since reading XML would add to every start; a logback file still wins. */
public final class Logging extends ContextAwareBase implements Configurator {
    private static final String OWN_LOGGERS = "dev.millrace";

    /** Shows Millrace's logs from this level up, unless {@code -Dmillrace.log.level} names another. */
    static void show(Level level) {
        if (!hasFile() && LoggerFactory.getILoggerFactory() instanceof LoggerContext context) {
            context.getLogger(OWN_LOGGERS).setLevel(Level.toLevel(System.getProperty("millrace.log.level"), level));
            context.getLogger(Logger.ROOT_LOGGER_NAME)
                    .setLevel(level.isGreaterOrEqual(Level.WARN) ? level : Level.WARN);
            SLF4JBridgeHandler.removeHandlersForRootLogger(); // gRPC logs through java.util.logging
            SLF4JBridgeHandler.install();
        }
    }

    @Override
    public ExecutionStatus configure(LoggerContext loggers) {
        if (hasFile()) {
            return ExecutionStatus.INVOKE_NEXT_IF_ANY;
        }
        LayoutWrappingEncoder<ILoggingEvent> encoder = new LayoutWrappingEncoder<>();
        encoder.setLayout(new LogLine());
        ConsoleAppender<ILoggingEvent> appender = new ConsoleAppender<>();
        appender.setContext(loggers);
        appender.setTarget("System.err");
        appender.setEncoder(encoder);
        appender.start();
        loggers.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.WARN);
        loggers.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(appender);
        // It warns, with a stack trace, of every client that leaves in the middle of a stream.
        loggers.getLogger("io.grpc.netty.NettyServerHandler").setLevel(Level.ERROR);
        // And this one of every request that is too large or cannot be unpacked. Its client is told why.
        loggers.getLogger("io.grpc.netty.NettyServerStream").setLevel(Level.ERROR);
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }

    private static boolean hasFile() {
        return System.getProperty("logback.configurationFile") != null;
    }
}
