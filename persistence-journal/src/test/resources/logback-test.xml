<configuration>
  <!-- The tests cause thousands of faults on purpose, and capture the lines that they check. -->
  <root level="WARN"/>
</configuration>
