AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: A shop's own stack, with duework inside it

Resources:
  Duework:
    Type: AWS::Serverless::Application
    Properties:
      Location: duework-2.0.0/template.yaml  # unpacked beside this file
      Parameters:
        LogDays: 14

  # Stands for your own code. It may call duework, and is told where.
  Checkout:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: python3.13
      Handler: index.handler
      InlineCode: |
        import os

        def handler(event, context):
            return {"duework": os.environ["DUEWORK_URL"]}
      Policies: [!GetAtt Duework.Outputs.ProducerPolicyArn]
      Environment:
        Variables:
          DUEWORK_URL: !GetAtt Duework.Outputs.ApiUrl

Outputs:
  DueworkStack:
    Description: Give this to the CLI as --stack.
    Value: !Ref Duework
  DueworkUrl:
    Value: !GetAtt Duework.Outputs.ApiUrl
  DueworkAlarmTopicArn:
    Description: Subscribe your pager to this.
    Value: !GetAtt Duework.Outputs.AlarmTopicArn
