<?xml version="1.0" encoding="UTF-8" standalone="yes" ?>
<!DOCTYPE bugzilla SYSTEM "bugzilla.dtd">
<bugzilla version="5.2">
  <bug>
    <bug_id>1041</bug_id>
    <creation_ts>2024-03-04 09:15:00 +0000</creation_ts>
    <short_desc>Crash on "Save as", in Zürich</short_desc>
    <delta_ts>2024-03-20 16:40:00 +0000</delta_ts>
    <reporter_accessible>1</reporter_accessible>
    <product>Widget</product>
    <component>Storage</component>
    <bug_status>RESOLVED</bug_status>
    <resolution>FIXED</resolution>
    <keywords>crash, ui</keywords>
    <bug_severity>major</bug_severity>
    <reporter>ana@example.org</reporter>
    <assigned_to>ben@example.org</assigned_to>
    <long_desc isprivate="0">
      <comment_count>0</comment_count>
      <who>ana@example.org</who>
      <bug_when>2024-03-04 09:15:00 +0000</bug_when>
      <thetext>Open a file.
Save it; x &lt; 3.</thetext>
    </long_desc>
    <long_desc isprivate="0">
      <comment_count>1</comment_count>
      <who>ben@example.org</who>
      <bug_when>2024-03-05 10:00:30 +0000</bug_when>
      <thetext>Seen.</thetext>
    </long_desc>
    <long_desc isprivate="1">
      <comment_count>2</comment_count>
      <who>insider@example.org</who>
      <bug_when>2024-03-06 11:00:00 +0000</bug_when>
      <thetext>Private.</thetext>
    </long_desc>
  </bug>
  <bug>
    <bug_id>1042</bug_id>
    <creation_ts>2024-03-27 15:12:45 +0000</creation_ts>
    <short_desc>Saving fails</short_desc>
    <delta_ts>2024-03-28 08:05:10 +0000</delta_ts>
    <reporter_accessible>1</reporter_accessible>
    <product>Widget</product>
    <component>Storage</component>
    <bug_status>RESOLVED</bug_status>
    <resolution>DUPLICATE</resolution>
    <dup_id>1041</dup_id>
    <keywords></keywords>
    <bug_severity>normal</bug_severity>
    <reporter>cy@example.org</reporter>
    <assigned_to>nobody@example.org</assigned_to>
    <long_desc isprivate="0">
      <comment_count>0</comment_count>
      <who>cy@example.org</who>
      <bug_when>2024-03-27 15:12:45 +0000</bug_when>
      <thetext>It stops.</thetext>
    </long_desc>
  </bug>
  <bug>
    <bug_id>1043</bug_id>
    <creation_ts>2024-03-29 10:00:00 +0000</creation_ts>
    <short_desc>A secret hole</short_desc>
    <group id="7">security</group>
  </bug>
</bugzilla>
