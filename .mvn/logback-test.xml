<!-- Tests log nothing unless asked: ./mvnw test -Dmillrace.log.level=INFO -->
<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%-5level [%thread] %X %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>
  <logger name="dev.millrace" level="${millrace.log.level:-OFF}"/>
  <root level="ERROR">
    <appender-ref ref="console"/>
  </root>
</configuration>
