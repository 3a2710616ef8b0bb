<View>
  <!-- The two-level scheme of StereoHoax (Schmeisser-Nieto et al.), for Label Studio.
       Each task needs "text" and "context", which may be empty. Translate the headers and hints
       freely, but keep each name and value: `scm ratings agreement` goes by them. -->
  <Header value="Context: the post that this one replies to" size="5"/>
  <Text name="context" value="$context"/>
  <Header value="Post" size="5"/>
  <Text name="text" value="$text"/>

  <Header value="Does the post ascribe a feature to a group as a whole?"/>
  <Choices name="stereotype" toName="text" choice="single-radio" showInline="true" required="true">
    <Choice value="yes"/>
    <Choice value="no"/>
  </Choices>

  <View visibleWhen="choice-selected" whenTagName="stereotype" whenChoiceValue="yes">
    <Header value="How is the group discredited? Tick all that apply."/>
    <Choices name="discredit" toName="text" choice="multiple">
      <Choice value="Benevolence" hint="As criminal, violent or immoral"/>
      <Choice value="Dominance up" hint="As overbearing, demanding or taking over"/>
      <Choice value="Affective competence" hint="As unable to govern their feelings"/>
      <Choice value="Dominance down" hint="As idle, or living off others"/>
      <Choice value="Competence" hint="As ignorant, stupid or unskilled"/>
      <Choice value="Physical" hint="As dirty, ugly or diseased"/>
    </Choices>

    <Header value="Do you need the context to understand the stereotype?"/>
    <Choices name="contextuality" toName="text" choice="single-radio" showInline="true">
      <Choice value="yes"/>
      <Choice value="no"/>
    </Choices>

    <Header value="Is it stated, or must it be inferred? If any one is stated, choose explicit."/>
    <Choices name="implicitness" toName="text" choice="single-radio" showInline="true">
      <Choice value="explicit"/>
      <Choice value="implicit"/>
    </Choices>
  </View>
</View>
