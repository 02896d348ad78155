<rss version="0.92">
  <channel>
    <item>
      <project id="1" key="WID">Widget</project>
      <description>&lt;p&gt;Open a file.&lt;br/&gt;
Save it; x &amp;lt; 3.&lt;/p&gt;</description>
      <key id="9001">WID-1</key>
      <summary>Crash on "Save as", in Zürich</summary>
      <type id="1">Bug</type>
      <priority id="3">Major</priority>
      <status id="6">Closed</status>
      <resolution id="1">Fixed</resolution>
      <assignee username="ben">Ben</assignee>
      <reporter username="ana">Ana</reporter>
      <labels><label>crash</label><label>ui</label></labels>
      <created>Mon, 4 Mar 2024 10:15:20 +0100</created>
      <updated>Wed, 20 Mar 2024 17:40:05 +0100</updated>
      <resolved>Wed, 20 Mar 2024 17:40:05 +0100</resolved>
      <component>Storage</component>
      <component>Editor</component>
      <comments>
        <comment id="1" author="ben" created="Tue, 5 Mar 2024 11:00:30 +0100">Seen.</comment>
        <comment id="2" author="insider" created="Wed, 6 Mar 2024 12:00:00 +0100" level="Staff">Private.</comment>
      </comments>
      <issuelinks>
        <issuelinktype id="1">
          <name>Duplicate</name>
          <inwardlinks description="is duplicated by"><issuelink><issuekey id="9002">WID-2</issuekey></issuelink></inwardlinks>
        </issuelinktype>
      </issuelinks>
    </item>
    <item>
      <project id="1" key="WID">Widget</project>
      <description>&lt;p&gt;It stops.&lt;/p&gt;</description>
      <key id="9002">WID-2</key>
      <summary>Saving fails</summary>
      <type id="1">Bug</type>
      <priority id="4">Minor</priority>
      <status id="6">Closed</status>
      <resolution id="3">Duplicate</resolution>
      <assignee username="-1">Unassigned</assignee>
      <reporter username="cy">Cy</reporter>
      <created>Wed, 27 Mar 2024 16:12:45 +0100</created>
      <updated>Thu, 28 Mar 2024 09:05:10 +0100</updated>
      <resolved>Thu, 28 Mar 2024 09:05:10 +0100</resolved>
      <issuelinks>
        <issuelinktype id="1">
          <name>Duplicate</name>
          <outwardlinks description="duplicates"><issuelink><issuekey id="9001">WID-1</issuekey></issuelink></outwardlinks>
        </issuelinktype>
      </issuelinks>
    </item>
    <item>
      <key id="9003">WID-3</key>
      <summary>A secret hole</summary>
      <security id="1">security</security>
      <created>Fri, 29 Mar 2024 11:00:00 +0100</created>
    </item>
  </channel>
</rss>
