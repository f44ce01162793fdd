package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoggingTest {
    private static final String FILE_PROPERTY = "logback.configurationFile";

    @ParameterizedTest
    @ValueSource(strings = {"io.grpc.netty.NettyServerHandler", "io.grpc.netty.NettyServerStream"})
    void aGrpcClientsMistakesLeaveNoStackTraces(String source) throws ClassNotFoundException {
        var loggers = new LoggerContext();
        String file = System.clearProperty(FILE_PROPERTY); // the build's, which would win
        try {
            new Logging().configure(loggers);
        } finally {
            if (file != null) {
                System.setProperty(FILE_PROPERTY, file);
            }
        }

        Logger logger = loggers.getLogger(Class.forName(source)); // fails if gRPC renames the class
        assertThat(logger.isWarnEnabled()).isFalse();
        assertThat(logger.isErrorEnabled()).isTrue();
    }
}
